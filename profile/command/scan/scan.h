#include "profile/command/scan/scanned_source.h"
