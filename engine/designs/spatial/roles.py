"""The column roles of a spatial study's tables, beside the shared ones."""

from engine.table.roles import DATE, INDIVIDUAL, OCCASION, PREVIOUS_TAG, Role

TRAP_TABLE = "traps"
"""The key of the extra table."""

TRAP = Role("trap", "Trap")
X = Role("x", "X, or easting")
Y = Role("y", "Y, or northing")
LONGITUDE = Role("longitude", "Longitude")
LATITUDE = Role("latitude", "Latitude")
SEX = Role("sex", "Sex")
DETECTION_COUNT = Role("detections", "Number of detections")
USAGE = Role("usage", "Usage, as 11011")
FIRST_DAY = Role("first-day", "Date set")
LAST_DAY = Role("last-day", "Date removed")
FAULT_START = Role("fault-start", "First day not working")
FAULT_END = Role("fault-end", "Last day not working")
DETECTOR = Role("detector-type", "Kind of detector")
BUFFER = Role("buffer", "Buffer")

DATA_ROLES = (
    *(INDIVIDUAL, PREVIOUS_TAG, OCCASION, DATE, SEX, DETECTION_COUNT),
    *(TRAP, X, Y, LONGITUDE, LATITUDE, USAGE, FIRST_DAY, LAST_DAY, FAULT_START, FAULT_END, DETECTOR, BUFFER),
)
