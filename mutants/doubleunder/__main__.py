from doubleunder.cli.main import main

main()
