from pywi.cli import main

main(prog_name="pywi")
