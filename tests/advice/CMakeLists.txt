memreel_add_pytest(advice)
