from tagrec_es.cli import main

main(prog_name="tagrec-es")
