from doubleunder.cli import main

main()
