from foldwise.cli.app import main

main()
