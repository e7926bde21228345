# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_shipmatrix_global_optspecs
    string join \n json h/help V/version
end

function __fish_shipmatrix_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_shipmatrix_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_shipmatrix_using_subcommand
    set -l cmd (__fish_shipmatrix_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c shipmatrix -n "__fish_shipmatrix_needs_command" -l json -d 'Print nothing but JSON on standard output'
complete -c shipmatrix -n "__fish_shipmatrix_needs_command" -s h -l help -d 'Print help'
complete -c shipmatrix -n "__fish_shipmatrix_needs_command" -s V -l version -d 'Print version'
complete -c shipmatrix -n "__fish_shipmatrix_needs_command" -f -a "init" -d 'Write a working recipe and lock for a Cargo project'
complete -c shipmatrix -n "__fish_shipmatrix_needs_command" -f -a "lock" -d 'Pin every package of the build images in shipmatrix.lock'
complete -c shipmatrix -n "__fish_shipmatrix_needs_command" -f -a "plan" -d 'Show what `build` would do, with every default filled in'
complete -c shipmatrix -n "__fish_shipmatrix_needs_command" -f -a "build" -d 'Build, export and run every row, and write MATRIX.json'
complete -c shipmatrix -n "__fish_shipmatrix_needs_command" -f -a "export" -d 'Export one row from a prebuilt engine and launcher, with no toolchain or container'
complete -c shipmatrix -n "__fish_shipmatrix_needs_command" -f -a "inspect" -d 'Show the contents of an export, checking every file against its hash'
complete -c shipmatrix -n "__fish_shipmatrix_needs_command" -f -a "reproduce" -d 'Build a past release again, from its commit, and compare every file'
complete -c shipmatrix -n "__fish_shipmatrix_needs_command" -f -a "vendor" -d 'Write one bundle from which a release can be reproduced with no network'
complete -c shipmatrix -n "__fish_shipmatrix_needs_command" -f -a "audit" -d 'Report binaries\' requirements and contents, and apply the gates. Nothing is run'
complete -c shipmatrix -n "__fish_shipmatrix_needs_command" -f -a "verify" -d 'Check a release offline: its hashes, payloads, parity, gates, claims and signatures'
complete -c shipmatrix -n "__fish_shipmatrix_needs_command" -f -a "diff" -d 'Explain how two releases, directories, archives, exports or binaries differ. Exits 1 when they do'
complete -c shipmatrix -n "__fish_shipmatrix_needs_command" -f -a "bump" -d 'Set the project\'s version in its manifests and lockfiles'
complete -c shipmatrix -n "__fish_shipmatrix_needs_command" -f -a "notes" -d 'Print a version\'s section of the changelog, else its tag\'s message'
complete -c shipmatrix -n "__fish_shipmatrix_needs_command" -f -a "smoke" -d 'Run a release\'s rows on this machine, with no container, and record it'
complete -c shipmatrix -n "__fish_shipmatrix_needs_command" -f -a "merge" -d 'Join rows that were built separately into one release'
complete -c shipmatrix -n "__fish_shipmatrix_needs_command" -f -a "keygen" -d 'Generate a minisign key pair for `sign`'
complete -c shipmatrix -n "__fish_shipmatrix_needs_command" -f -a "sign" -d 'Verify a release, then sign its MATRIX.json and SHA256SUMS with minisign'
complete -c shipmatrix -n "__fish_shipmatrix_needs_command" -f -a "publish" -d 'Verify a release, then upload it to GitHub Releases, itch.io or Steam'
complete -c shipmatrix -n "__fish_shipmatrix_needs_command" -f -a "ci" -d 'Write a CI pipeline that builds a row per job, merges, publishes on a tag and reproduces each night'
complete -c shipmatrix -n "__fish_shipmatrix_needs_command" -f -a "assets" -d 'List each asset with its licence, author and source'
complete -c shipmatrix -n "__fish_shipmatrix_needs_command" -f -a "bins" -d 'List the workspace\'s binaries'
complete -c shipmatrix -n "__fish_shipmatrix_needs_command" -f -a "cache" -d 'Show the size of the cache, or prune it'
complete -c shipmatrix -n "__fish_shipmatrix_needs_command" -f -a "doctor" -d 'Check that this machine can fetch packages and run containers'
complete -c shipmatrix -n "__fish_shipmatrix_needs_command" -f -a "schema" -d 'Print the JSON Schema of MATRIX.json or of the recipe'
complete -c shipmatrix -n "__fish_shipmatrix_needs_command" -f -a "completions" -d 'Print the completions for a shell'
complete -c shipmatrix -n "__fish_shipmatrix_needs_command" -f -a "man" -d 'Print the man page'
complete -c shipmatrix -n "__fish_shipmatrix_needs_command" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand init" -l bin -d 'The binary to ship, when the workspace has several' -r
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand init" -l features -d 'Cargo features to build with' -r
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand init" -l json -d 'Print nothing but JSON on standard output'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand init" -s h -l help -d 'Print help'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand lock" -l update -d 'Resolve every pin again, and not only those that the recipe changed'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand lock" -l json -d 'Print nothing but JSON on standard output'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand lock" -s h -l help -d 'Print help'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand plan" -l json -d 'Print nothing but JSON on standard output'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand plan" -s h -l help -d 'Print help'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand build" -l row -d 'Build this row, and only the rows named' -r
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand build" -l out -d 'The release directory [default: dist/release/<version> in the project]' -r -F
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand build" -l rev -d 'Build this commit or tag, instead of the working tree' -r
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand build" -l runtime -d 'What runs the containers' -r -f -a "auto\t'Docker or Podman if reachable, else the sandbox'
docker\t'Docker or Podman'
sandbox\t'bubblewrap, which needs no daemon'"
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand build" -l docker-host -d 'Distribute the rows over these Docker hosts, instead of --runtime: unix://PATH, ssh://USER@HOST or https://HOST:PORT' -r
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand build" -l tree -d 'Also write the unpackaged engines and the wasm components here, for test harnesses' -r -F
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand build" -l no-smoke -d 'Run nothing that was built: no row will be SHIPPED'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand build" -l locked -d 'Refuse to write shipmatrix.lock or Cargo.lock'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand build" -l sign -d 'Run the recipe\'s signing hooks, on this machine'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand build" -l replace -d 'Replace a signed release in the release directory'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand build" -l json -d 'Print nothing but JSON on standard output'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand build" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand export" -l engine -d 'The engine; once for each slice of a universal Mac program' -r -F
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand export" -l engine-sha256 -d 'The engine\'s SHA-256, or a file that `sha256sum` wrote' -r
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand export" -l launcher -d 'The launcher, built for the same machines' -r -F
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand export" -l launcher-sha256 -d 'The launcher\'s SHA-256, or a file that `sha256sum` wrote' -r
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand export" -l out -d 'The output directory' -r -F
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand export" -l row -d 'A row of the recipe [default: the one that the engine is for]' -r
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand export" -l name -d 'For file names [default: the engine\'s]' -r
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand export" -l version -d 'The game\'s version [default: the one in Cargo.toml]' -r
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand export" -l id -d 'Reverse-DNS; names the player\'s save directory and the Mac bundle' -r
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand export" -l title -d 'Shown to players' -r
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand export" -l icon -d 'A square PNG' -r -F
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand export" -l include -d 'A directory, file or glob inside DIR [default: assets]' -r
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand export" -l exclude -d 'What to exclude from the payload' -r
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand export" -l layout -d 'single, folder or depot' -r
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand export" -l package -d 'archive, prefix or appimage' -r
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand export" -l native -d 'A library to put beside the engine' -r -F
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand export" -l notices -d 'The text of THIRD-PARTY-NOTICES.txt' -r -F
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand export" -l symbols -d 'A debug file, such as a PDB, for the symbols artifact' -r -F
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand export" -l sign -d 'Run the recipe\'s signing hook'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand export" -l json -d 'Print nothing but JSON on standard output'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand export" -s h -l help -d 'Print help'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand inspect" -l json -d 'Print nothing but JSON on standard output'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand inspect" -s h -l help -d 'Print help'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand reproduce" -l source -d 'A clone that has the release\'s commit, a bundle, or the directory of a dirty release\'s source' -r -F
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand reproduce" -l out -d 'Keep the rebuilt release in this directory' -r -F
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand reproduce" -l runtime -d 'What runs the containers' -r -f -a "auto\t'Docker or Podman if reachable, else the sandbox'
docker\t'Docker or Podman'
sandbox\t'bubblewrap, which needs no daemon'"
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand reproduce" -l smoke -d 'Run the smoke tests again too, and compare their results'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand reproduce" -l json -d 'Print nothing but JSON on standard output'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand reproduce" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand vendor" -l source -d 'A clone that has the release\'s commit, or the directory of a dirty release\'s source' -r -F
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand vendor" -l out -d 'The bundle [default: <name>-<version>-bundle.tar, beside the release directory]' -r -F
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand vendor" -l json -d 'Print nothing but JSON on standard output'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand vendor" -s h -l help -d 'Print help'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand audit" -l glibc -d 'The newest glibc that a binary may need [default: a release\'s own limit, else 2.31]' -r
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand audit" -l engine-size -d 'The maximum size of a binary, as in 100MB [default: a release\'s own limit, else 100MB]' -r
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand audit" -l library -d 'Allow this library in addition to the system\'s. A trailing * matches anything' -r
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand audit" -l json -d 'Print nothing but JSON on standard output'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand audit" -s h -l help -d 'Print help'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand verify" -l key -d 'Require a signature by this minisign public key: its file, or the key itself' -r
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand verify" -l previous -d 'Require the app id and the key of this previous release, and a higher version' -r -F
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand verify" -l json -d 'Print nothing but JSON on standard output'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand verify" -s h -l help -d 'Print help'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand diff" -l json -d 'Print nothing but JSON on standard output'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand diff" -s h -l help -d 'Print help'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand bump" -l dry-run -d 'List the files that would change, and change none'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand bump" -l json -d 'Print nothing but JSON on standard output'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand bump" -s h -l help -d 'Print help'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand notes" -l version -d 'The version [default: Cargo\'s]' -r
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand notes" -l json -d 'Print nothing but JSON on standard output'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand notes" -s h -l help -d 'Print help'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand smoke" -l row -d 'Run this row [default: all that are for this machine]' -r
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand smoke" -l json -d 'Print nothing but JSON on standard output'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand smoke" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand merge" -l out -d 'The merged release\'s directory' -r -F
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand merge" -l json -d 'Print nothing but JSON on standard output'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand merge" -s h -l help -d 'Print help'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand keygen" -l no-password -d 'Leave the secret key unencrypted, as for a CI secret. Otherwise the password is prompted for, or read from SHIPMATRIX_KEY_PASSWORD'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand keygen" -l json -d 'Print nothing but JSON on standard output'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand keygen" -s h -l help -d 'Print help'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand sign" -l key -d 'The secret key\'s file [default: the key\'s text in SHIPMATRIX_SECRET_KEY]. Its password is prompted for, or read from SHIPMATRIX_KEY_PASSWORD' -r -F
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand sign" -l json -d 'Print nothing but JSON on standard output'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand sign" -s h -l help -d 'Print help'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand publish" -l key -d 'Require a signature by this minisign public key: its file, or the key itself' -r
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand publish" -l github -d 'Publish to this repository\'s releases, with the token in GH_TOKEN or GITHUB_TOKEN' -r
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand publish" -l github-api -d 'The API URL, for GitHub Enterprise' -r
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand publish" -l tag -d 'The tag, which must be pushed and point to the release\'s commit [default: the version\'s, with or without v]' -r
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand publish" -l notes -d 'A Markdown file of release notes [default: those in the release\'s commit]' -r -F
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand publish" -l source -d 'A clone that has the release\'s commit, for its notes and tag' -r -F
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand publish" -l itch -d 'Push to this game with butler' -r
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand publish" -l itch-row -d 'Push only this row; repeatable' -r
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand publish" -l steam -d 'Upload a build of this app with steamcmd' -r
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand publish" -l steam-depot -d 'The depot of a row' -r
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand publish" -l steam-user -d 'The build account, for which steamcmd must have a cached login' -r
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand publish" -l steam-branch -d 'Set the build live on this beta branch' -r
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand publish" -l dry-run -d 'List each file and its destination, and upload nothing'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand publish" -l allow-partial -d 'Publish a release from which `build --row` omitted rows'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand publish" -l symbols -d 'Also upload the symbols archives, which contain PDBs and unstripped engines'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand publish" -l json -d 'Print nothing but JSON on standard output'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand publish" -s h -l help -d 'Print help'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand ci" -l install -d 'The command that installs shipmatrix on a runner; the pipeline stores it [default: cargo install of this version]' -r
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand ci" -l check -d 'Write nothing, and fail if the pipeline is not what would be written'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand ci" -l json -d 'Print nothing but JSON on standard output'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand ci" -s h -l help -d 'Print help'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand assets" -l check -d 'Exit with status 1 when an asset has no licence'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand assets" -l json -d 'Print nothing but JSON on standard output'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand assets" -s h -l help -d 'Print help'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand bins" -l json -d 'Print nothing but JSON on standard output'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand bins" -s h -l help -d 'Print help'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand cache; and not __fish_seen_subcommand_from prune help" -l json -d 'Print nothing but JSON on standard output'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand cache; and not __fish_seen_subcommand_from prune help" -s h -l help -d 'Print help'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand cache; and not __fish_seen_subcommand_from prune help" -f -a "prune" -d 'Remove what was used least recently; what a running build has used stays'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand cache; and not __fish_seen_subcommand_from prune help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand cache; and __fish_seen_subcommand_from prune" -l to -d 'The size to prune to, such as 5GB, or 0 [default: $SHIPMATRIX_CACHE_LIMIT, else 30GB]' -r
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand cache; and __fish_seen_subcommand_from prune" -l json -d 'Print nothing but JSON on standard output'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand cache; and __fish_seen_subcommand_from prune" -s h -l help -d 'Print help'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand cache; and __fish_seen_subcommand_from help" -f -a "prune" -d 'Remove what was used least recently; what a running build has used stays'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand cache; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand doctor" -l json -d 'Print nothing but JSON on standard output'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand doctor" -s h -l help -d 'Print help'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand schema" -l json -d 'Print nothing but JSON on standard output'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand schema" -s h -l help -d 'Print help'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand completions" -l json -d 'Print nothing but JSON on standard output'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand completions" -s h -l help -d 'Print help'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand man" -l json -d 'Print nothing but JSON on standard output'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand man" -s h -l help -d 'Print help'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand help; and not __fish_seen_subcommand_from init lock plan build export inspect reproduce vendor audit verify diff bump notes smoke merge keygen sign publish ci assets bins cache doctor schema completions man help" -f -a "init" -d 'Write a working recipe and lock for a Cargo project'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand help; and not __fish_seen_subcommand_from init lock plan build export inspect reproduce vendor audit verify diff bump notes smoke merge keygen sign publish ci assets bins cache doctor schema completions man help" -f -a "lock" -d 'Pin every package of the build images in shipmatrix.lock'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand help; and not __fish_seen_subcommand_from init lock plan build export inspect reproduce vendor audit verify diff bump notes smoke merge keygen sign publish ci assets bins cache doctor schema completions man help" -f -a "plan" -d 'Show what `build` would do, with every default filled in'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand help; and not __fish_seen_subcommand_from init lock plan build export inspect reproduce vendor audit verify diff bump notes smoke merge keygen sign publish ci assets bins cache doctor schema completions man help" -f -a "build" -d 'Build, export and run every row, and write MATRIX.json'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand help; and not __fish_seen_subcommand_from init lock plan build export inspect reproduce vendor audit verify diff bump notes smoke merge keygen sign publish ci assets bins cache doctor schema completions man help" -f -a "export" -d 'Export one row from a prebuilt engine and launcher, with no toolchain or container'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand help; and not __fish_seen_subcommand_from init lock plan build export inspect reproduce vendor audit verify diff bump notes smoke merge keygen sign publish ci assets bins cache doctor schema completions man help" -f -a "inspect" -d 'Show the contents of an export, checking every file against its hash'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand help; and not __fish_seen_subcommand_from init lock plan build export inspect reproduce vendor audit verify diff bump notes smoke merge keygen sign publish ci assets bins cache doctor schema completions man help" -f -a "reproduce" -d 'Build a past release again, from its commit, and compare every file'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand help; and not __fish_seen_subcommand_from init lock plan build export inspect reproduce vendor audit verify diff bump notes smoke merge keygen sign publish ci assets bins cache doctor schema completions man help" -f -a "vendor" -d 'Write one bundle from which a release can be reproduced with no network'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand help; and not __fish_seen_subcommand_from init lock plan build export inspect reproduce vendor audit verify diff bump notes smoke merge keygen sign publish ci assets bins cache doctor schema completions man help" -f -a "audit" -d 'Report binaries\' requirements and contents, and apply the gates. Nothing is run'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand help; and not __fish_seen_subcommand_from init lock plan build export inspect reproduce vendor audit verify diff bump notes smoke merge keygen sign publish ci assets bins cache doctor schema completions man help" -f -a "verify" -d 'Check a release offline: its hashes, payloads, parity, gates, claims and signatures'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand help; and not __fish_seen_subcommand_from init lock plan build export inspect reproduce vendor audit verify diff bump notes smoke merge keygen sign publish ci assets bins cache doctor schema completions man help" -f -a "diff" -d 'Explain how two releases, directories, archives, exports or binaries differ. Exits 1 when they do'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand help; and not __fish_seen_subcommand_from init lock plan build export inspect reproduce vendor audit verify diff bump notes smoke merge keygen sign publish ci assets bins cache doctor schema completions man help" -f -a "bump" -d 'Set the project\'s version in its manifests and lockfiles'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand help; and not __fish_seen_subcommand_from init lock plan build export inspect reproduce vendor audit verify diff bump notes smoke merge keygen sign publish ci assets bins cache doctor schema completions man help" -f -a "notes" -d 'Print a version\'s section of the changelog, else its tag\'s message'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand help; and not __fish_seen_subcommand_from init lock plan build export inspect reproduce vendor audit verify diff bump notes smoke merge keygen sign publish ci assets bins cache doctor schema completions man help" -f -a "smoke" -d 'Run a release\'s rows on this machine, with no container, and record it'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand help; and not __fish_seen_subcommand_from init lock plan build export inspect reproduce vendor audit verify diff bump notes smoke merge keygen sign publish ci assets bins cache doctor schema completions man help" -f -a "merge" -d 'Join rows that were built separately into one release'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand help; and not __fish_seen_subcommand_from init lock plan build export inspect reproduce vendor audit verify diff bump notes smoke merge keygen sign publish ci assets bins cache doctor schema completions man help" -f -a "keygen" -d 'Generate a minisign key pair for `sign`'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand help; and not __fish_seen_subcommand_from init lock plan build export inspect reproduce vendor audit verify diff bump notes smoke merge keygen sign publish ci assets bins cache doctor schema completions man help" -f -a "sign" -d 'Verify a release, then sign its MATRIX.json and SHA256SUMS with minisign'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand help; and not __fish_seen_subcommand_from init lock plan build export inspect reproduce vendor audit verify diff bump notes smoke merge keygen sign publish ci assets bins cache doctor schema completions man help" -f -a "publish" -d 'Verify a release, then upload it to GitHub Releases, itch.io or Steam'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand help; and not __fish_seen_subcommand_from init lock plan build export inspect reproduce vendor audit verify diff bump notes smoke merge keygen sign publish ci assets bins cache doctor schema completions man help" -f -a "ci" -d 'Write a CI pipeline that builds a row per job, merges, publishes on a tag and reproduces each night'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand help; and not __fish_seen_subcommand_from init lock plan build export inspect reproduce vendor audit verify diff bump notes smoke merge keygen sign publish ci assets bins cache doctor schema completions man help" -f -a "assets" -d 'List each asset with its licence, author and source'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand help; and not __fish_seen_subcommand_from init lock plan build export inspect reproduce vendor audit verify diff bump notes smoke merge keygen sign publish ci assets bins cache doctor schema completions man help" -f -a "bins" -d 'List the workspace\'s binaries'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand help; and not __fish_seen_subcommand_from init lock plan build export inspect reproduce vendor audit verify diff bump notes smoke merge keygen sign publish ci assets bins cache doctor schema completions man help" -f -a "cache" -d 'Show the size of the cache, or prune it'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand help; and not __fish_seen_subcommand_from init lock plan build export inspect reproduce vendor audit verify diff bump notes smoke merge keygen sign publish ci assets bins cache doctor schema completions man help" -f -a "doctor" -d 'Check that this machine can fetch packages and run containers'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand help; and not __fish_seen_subcommand_from init lock plan build export inspect reproduce vendor audit verify diff bump notes smoke merge keygen sign publish ci assets bins cache doctor schema completions man help" -f -a "schema" -d 'Print the JSON Schema of MATRIX.json or of the recipe'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand help; and not __fish_seen_subcommand_from init lock plan build export inspect reproduce vendor audit verify diff bump notes smoke merge keygen sign publish ci assets bins cache doctor schema completions man help" -f -a "completions" -d 'Print the completions for a shell'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand help; and not __fish_seen_subcommand_from init lock plan build export inspect reproduce vendor audit verify diff bump notes smoke merge keygen sign publish ci assets bins cache doctor schema completions man help" -f -a "man" -d 'Print the man page'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand help; and not __fish_seen_subcommand_from init lock plan build export inspect reproduce vendor audit verify diff bump notes smoke merge keygen sign publish ci assets bins cache doctor schema completions man help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c shipmatrix -n "__fish_shipmatrix_using_subcommand help; and __fish_seen_subcommand_from cache" -f -a "prune" -d 'Remove what was used least recently; what a running build has used stays'
