memreel_add_pytest(races)
