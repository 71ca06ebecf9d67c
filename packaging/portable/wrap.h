/* Marks a function that takes the place of a library's in diskspd-portable. portable.mk finds these
 * by their symbols, and gives the linker --wrap for each. */
#pragma once

#define SYMBOL_TEXT(name) #name
#define WRAPS(name) __asm__("__wrap_" SYMBOL_TEXT(name))
