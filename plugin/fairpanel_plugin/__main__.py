from fairpanel_plugin.cli import main

main(prog_name="fairpanel")
