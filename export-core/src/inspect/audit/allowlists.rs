//! The libraries that a clean installation of each system has. A pattern ending in `*` is a prefix.

use shipmatrix_model::Os;

/// glibc, the compiler's run time, and what every desktop has because drivers and sound servers need it.
const LINUX: &str = "ld-linux-x86-64.so.2 ld-linux-aarch64.so.1 libc.so.6 libm.so.6 libdl.so.2 libpthread.so.0 \
    librt.so.1 libutil.so.1 libresolv.so.2 libanl.so.1 libgcc_s.so.1 libstdc++.so.6 libz.so.1 libasound.so.2 \
    libudev.so.1 libGL.so.1 libEGL.so.1 libGLX.so.0 libOpenGL.so.0 libvulkan.so.1 libX11.so.6 libX11-xcb.so.1 \
    libxcb.so.1 libXext.so.6 libXi.so.6 libXcursor.so.1 libXrandr.so.2 libXrender.so.1 libXfixes.so.3 \
    libXinerama.so.1 libxkbcommon.so.0 libwayland-client.so.0 libwayland-cursor.so.0 libwayland-egl.so.1 \
    libdbus-1.so.3 libpulse.so.0 libfontconfig.so.1 libfreetype.so.6";

/// Expands to `SNIPER` in a recipe's extra libraries.
const STEAM_RUNTIME: &str = "steam-runtime";
/// The game libraries that Steam Runtime 3 (sniper) has beyond those above.
const SNIPER: &str = "libSDL2-2.0.so.0 libSDL2_image-2.0.so.0 libSDL2_mixer-2.0.so.0 libSDL2_net-2.0.so.0 \
    libSDL2_ttf-2.0.so.0 libSDL3.so.0 libopenal.so.1 libogg.so.0 libvorbis.so.0 libvorbisenc.so.2 libvorbisfile.so.3 \
    libopus.so.0 libpipewire-0.3.so.0 libpulse-simple.so.0 libpng16.so.16 libjpeg.so.62 libcurl.so.4 \
    libGLESv2.so.2 libXss.so.1 libXxf86vm.so.1 libxkbcommon-x11.so.0 libatomic.so.1";

/// Windows 10. The Visual C++ redistributable (vcruntime140, msvcp140) is not part of it, though Wine has it.
const WINDOWS: &str = "api-ms-win-* ext-ms-win-* advapi32.dll avrt.dll bcrypt.dll bcryptprimitives.dll cfgmgr32.dll \
    combase.dll comctl32.dll comdlg32.dll crypt32.dll d2d1.dll d3d9.dll d3d11.dll d3d12.dll d3dcompiler_47.dll \
    dbghelp.dll dcomp.dll dinput8.dll dnsapi.dll dsound.dll dwmapi.dll dwrite.dll dxgi.dll gdi32.dll gdiplus.dll \
    glu32.dll hid.dll imm32.dll iphlpapi.dll kernel32.dll kernelbase.dll mmdevapi.dll mpr.dll msimg32.dll \
    msvcrt.dll mswsock.dll ncrypt.dll netapi32.dll normaliz.dll ntdll.dll ole32.dll oleacc.dll oleaut32.dll \
    opengl32.dll pdh.dll powrprof.dll propsys.dll psapi.dll rpcrt4.dll secur32.dll setupapi.dll shcore.dll \
    shell32.dll shlwapi.dll ucrtbase.dll uiautomationcore.dll user32.dll userenv.dll usp10.dll uxtheme.dll \
    version.dll windowscodecs.dll winhttp.dll wininet.dll winmm.dll winspool.drv wintrust.dll wldap32.dll \
    ws2_32.dll wtsapi32.dll xaudio2_9.dll xinput1_4.dll xinput9_1_0.dll";

/// Only Apple can write to these directories.
const APPLE: &str = "/usr/lib/* /System/Library/Frameworks/*";

/// The modules that wasm-bindgen's glue, miniquad's scripts and our loader supply.
const WEB: &str = "wbg ./* env shipmatrix";

/// Whether the system has `library`, or `extra` names it.
pub fn is_library_allowed(os: Os, library: &str, extra: &[String]) -> bool {
    let (system, fold): (_, fn(&str) -> String) = match os {
        Os::Linux => (LINUX, str::to_owned),
        Os::Windows => (WINDOWS, str::to_ascii_lowercase),
        Os::Macos | Os::Ios => (APPLE, str::to_owned),
        Os::Web => (WEB, str::to_owned),
    };
    let library = fold(library);
    // A Mach-O names a library that ships with it as `@rpath/name`, `@loader_path/name` or the like.
    let shipped = if library.starts_with('@') { library.rsplit('/').next().unwrap_or_default() } else { &library };
    let matches =
        |pattern: &str, name: &str| pattern.strip_suffix('*').map_or(pattern == name, |p| name.starts_with(p));
    let on_steam = os == Os::Linux && extra.iter().any(|name| name == STEAM_RUNTIME);
    let steam = SNIPER.split_whitespace().filter(|_| on_steam);
    system.split_whitespace().chain(steam).any(|pattern| matches(pattern, &library))
        || extra.iter().any(|pattern| matches(&fold(pattern), shipped) || fold(pattern) == library)
}
