memreel_add_pytest(report)
