#!/bin/sh
# Prints what `diskspd-portable --licences` adds to the project's own licence: the libraries, what
# their licences ask, and the copyright files of the packages that they came from.
# Usage: notices.sh LIST FOLDER, where the folder is that of build-libraries.sh.
set -eu
list=$1 folder=$2

# Calls a function with each library, its licence, its source package and its copyright file.
each_library() {
    grep -v '^#' "$list" | while IFS='|' read -r library _ package licence; do
        if [ "$package" = - ]; then
            source=$(cat "$folder/$library.source")
            copyright=$folder/$library.copyright
        else
            # Its package is named after GCC's version.
            [ "$package" != libgcc-dev ] ||
                package=$(dpkg-query -S "$(realpath "$(${CC:-cc} -print-libgcc-file-name)")" | cut -d : -f 1)
            source=$(dpkg-query -W -f '${source:Package} ${source:Version}\n' "$package" | head -n 1)
            copyright=/usr/share/doc/$package/copyright
        fi
        "$1" "$library" "$licence" "$source" "$copyright"
    done
}

print_row() {
    printf '%-9s %s\n%-9s source package %s\n' "$1" "$2" '' "$3"
}

print_file() {
    printf '\n======== %s ========\n\n' "$1"
    cat "$2"
}

# Libraries of one source package have one copyright file.
print_copyright() {
    case " ${printed-} " in *" ${3% *} "*) return ;; esac
    printed="${printed-} ${3% *}"
    print_file "The copyright file of $3" "$4"
}

echo "This file also contains these libraries, from $(sed -n 's/^PRETTY_NAME="\(.*\)"/\1/p' /etc/os-release):"
echo
each_library print_row
cat <<'TEXT'

Using the file asks nothing of you. If you pass it on to others:
- Keep these notices with it. They are inside the file, so a copy has them.
- The LGPL (section 6) asks that they can rebuild it with changed libraries.
  Give them, or offer in writing for three years, the source of diskspd and the
  source packages above that are under the LGPL. `make portable` relinks it.
  Do not forbid them to change it for their own use, or to debug such changes.
- The GCC Runtime Library Exception lets you pass on libgcc, as part of this
  program, under terms of your choice.

A copyright file covers a whole source package, so it also names the licences
of programs and build scripts that are not in this file.
TEXT
each_library print_copyright
print_file 'GNU Lesser General Public License 2.1' /usr/share/common-licenses/LGPL-2.1
