import sys

from rio_ros.ros.main import main

if __name__ == "__main__":
    sys.exit(main())
