/* The product's version, and the version of the result format that it writes. */
#pragma once

#define DISKSPD_VERSION "2.0.0"
#define DISKSPD_VERSION_DATE "2027/01/02"
#define RESULT_SCHEMA_VERSION 1
