from tea_shoot_training.cli import main

if __name__ == "__main__":
    main()
