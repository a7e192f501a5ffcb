memreel_add_pytest(memory-errors)
