memreel_add_pytest(memory-analyses)
