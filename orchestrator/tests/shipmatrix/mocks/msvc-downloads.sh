#!/bin/sh
# Packs /out/xwin into /out/served as Visual Studio's downloads are packed: zips, and installers with cabinets.
set -eu
mkdir /out/served

# create_vsix PART SUBDIRECTORY FILE...
create_vsix() {
    name=$1 subdirectory=Contents/VC/Tools/MSVC/14.44.35207/$2
    shift 2
    mkdir -p "/tmp/$name/$subdirectory"
    cp "$@" "/tmp/$name/$subdirectory"
    (cd "/tmp/$name" && find . -exec touch -d 2020-01-01 {} + && find . -type f | sort | zip -qX@ "/out/served/$name.vsix")
}
cd /out/xwin/crt
create_vsix Headers include include/*
create_vsix x64.Desktop lib/x64 lib/x86_64/libcmt.lib lib/x86_64/legacy*
create_vsix x64.Store lib/x64 lib/x86_64/oldnames.lib

# create_msi NAME SUBDIRECTORY FILE...
create_msi() {
    name=$1 subdirectory=$2 work=$(mktemp -d)
    cabinet=$(echo "$name" | md5sum | cut -c-32).cab
    shift 2
    printf 'Directory\tDirectory_Parent\tDefaultDir\ns72\tS72\tl255\nDirectory\tDirectory\nd0\t\tSourceDir\n' >"$work/d.idt"
    depth=0
    for directory in Kits 10 $(echo "$subdirectory" | tr / ' '); do
        printf 'd%s\td%s\tshort|%s\n' $((depth + 1)) $depth "$directory" >>"$work/d.idt"
        depth=$((depth + 1))
    done
    printf 'Component\tComponentId\tDirectory_\ns72\tS38\ts72\nComponent\tComponent\nc\t\td%s\n' $depth >"$work/c.idt"
    printf 'File\tComponent_\tFileName\ns72\ts72\tl255\nFile\tFile\n' >"$work/f.idt"
    count=0
    for file; do
        count=$((count + 1))
        printf 'fil%s\tc\tshort|%s\n' $count "${file##*/}" >>"$work/f.idt"
        cp "$file" "$work/fil$count"
    done
    printf 'DiskId\tLastSequence\tDiskPrompt\tCabinet\ni2\ti4\tL64\tS255\nMedia\tDiskId\n1\t%s\t\t%s\n' \
        $count "$cabinet" >"$work/m.idt"
    (
        cd "$work"
        touch -d 2020-01-01 fil*
        gcab --create --zip "/out/served/$cabinet" fil*
        msibuild "/out/served/$name-x86_en-us.msi" -i d.idt -i c.idt -i f.idt -i m.idt
    )
}
cd /out/xwin/sdk
version=10.0.26100.0
: >/tmp/other.h
create_msi 'Windows SDK Desktop Headers x86' Include/$version/um include/um/*
create_msi 'Windows SDK Desktop Headers x64' Include/$version/shared /tmp/other.h
create_msi 'Windows SDK for Windows Store Apps Headers' Include/$version/ucrt include/ucrt/*
create_msi 'Windows SDK Desktop Libs x64' Lib/$version/um/x64 lib/um/x86_64/[!k]*
create_msi 'Windows SDK for Windows Store Apps Libs' Lib/$version/um/x64 lib/um/x86_64/k*
create_msi 'Universal CRT Headers Libraries and Sources' Lib/$version/ucrt/x64 lib/ucrt/x86_64/*
create_msi 'Windows SDK Desktop Libs arm64' Lib/$version/um/arm64 /tmp/other.h
