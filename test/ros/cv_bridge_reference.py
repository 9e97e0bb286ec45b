"""Run under the system's Python: decodes the images in a JSON file with the compiled cv_bridge."""

import json
import sys

from cv_bridge import CvBridge
from sensor_msgs.msg import Image

decoded = []
for wanted, fields in json.load(sys.stdin):
    message = Image(**{**fields, "data": bytes(fields["data"])})
    decoded.append(CvBridge().imgmsg_to_cv2(message, wanted).tolist())
json.dump(decoded, sys.stdout)
