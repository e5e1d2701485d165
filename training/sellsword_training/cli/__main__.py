from sellsword_training.cli import main

raise SystemExit(main())
