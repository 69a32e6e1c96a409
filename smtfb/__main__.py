from smtfb.cli.main import main

main()
