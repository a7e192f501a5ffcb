memreel_add_pytest(install)
