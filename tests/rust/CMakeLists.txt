memreel_add_pytest(rust)
