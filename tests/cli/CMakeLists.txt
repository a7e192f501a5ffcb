memreel_add_pytest(cli)
