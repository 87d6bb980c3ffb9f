from sigterms.cli.app import main

main()
