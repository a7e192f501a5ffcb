memreel_add_pytest(origins)
