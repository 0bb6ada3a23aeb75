from palmcore.cli import main

main()
