/* What the static libraries can ask for and diskspd-portable does without. glibc would load these
 * from the machine at run time, Debian has no static libudev, and ICU's data is 30 MB. Each call
 * fails as the real one can, and the libraries go on as they do then. portable.mk has the linker
 * send the calls here. */
#include <errno.h>
#include <netdb.h>
#include <stddef.h>
#include <unicode/ucnv.h>

#include "wrap.h"

/* Defines a stand-in that ignores its arguments, which the calling conventions allow. */
#define FAILS(type, name, result)                                                                  \
    type no_##name(void) WRAPS(name);                                                              \
    type no_##name(void)                                                                           \
    {                                                                                              \
        return result;                                                                             \
    }

/* hwloc's plugins, which find GPUs and PCI devices. */
FAILS(void *, dlopen, NULL)
FAILS(void *, dlsym, NULL)
FAILS(const char *, dlerror, "this program loads no libraries")
FAILS(int, dlclose, -1)

/* hwloc's names of disks, which the program does not ask for. */
FAILS(void *, udev_new, NULL)
FAILS(void *, udev_unref, NULL)
FAILS(void *, udev_device_new_from_subsystem_sysname, NULL)
FAILS(void *, udev_device_get_property_value, NULL)
FAILS(void *, udev_device_unref, NULL)

/* libxml2's HTTP and FTP, which the program forbids. */
FAILS(int, getaddrinfo, EAI_FAIL)
FAILS(void *, gethostbyname, NULL)

/* libmount's user and group names, which only mounting needs. */
FAILS(int, getpwnam_r, ENOENT)
FAILS(int, getpwuid_r, ENOENT)
FAILS(int, getgrnam_r, ENOENT)

/* libxml2 turns to ICU for an encoding that iconv lacks. It needs no more once this has failed. */
UConverter *no_ucnv_open(const char *name, UErrorCode *status) WRAPS(ucnv_open);
UConverter *no_ucnv_open(const char *name, UErrorCode *status)
{
    (void)name;
    *status = U_FILE_ACCESS_ERROR;
    return NULL;
}

FAILS(int, ucnv_close, 0)
FAILS(int, ucnv_convertEx, 0)
FAILS(int, ucnv_setFromUCallBack, 0)
FAILS(int, ucnv_setToUCallBack, 0)
FAILS(int, UCNV_FROM_U_CALLBACK_STOP, 0)
FAILS(int, UCNV_TO_U_CALLBACK_STOP, 0)
