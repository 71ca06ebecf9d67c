/* The product's version, and the version of the result format that it writes. */
#pragma once

#define DISKSPD_VERSION "1.0.0"
#define DISKSPD_VERSION_DATE "2026/12/25"
#define RESULT_SCHEMA_VERSION 1
