memreel_add_pytest(scripts)
