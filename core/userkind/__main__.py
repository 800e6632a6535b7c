from userkind.cli.main import main

main()
