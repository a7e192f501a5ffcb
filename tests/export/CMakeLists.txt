memreel_add_pytest(export)
