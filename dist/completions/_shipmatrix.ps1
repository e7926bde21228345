using namespace System.Management.Automation
using namespace System.Management.Automation.Language

Register-ArgumentCompleter -Native -CommandName 'shipmatrix' -ScriptBlock {
    param($wordToComplete, $commandAst, $cursorPosition)

    $commandElements = $commandAst.CommandElements
    $command = @(
        'shipmatrix'
        for ($i = 1; $i -lt $commandElements.Count; $i++) {
            $element = $commandElements[$i]
            if ($element -isnot [StringConstantExpressionAst] -or
                $element.StringConstantType -ne [StringConstantType]::BareWord -or
                $element.Value.StartsWith('-') -or
                $element.Value -eq $wordToComplete) {
                break
        }
        $element.Value
    }) -join ';'

    $completions = @(switch ($command) {
        'shipmatrix' {
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Print nothing but JSON on standard output')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('-V', '-V ', [CompletionResultType]::ParameterName, 'Print version')
            [CompletionResult]::new('--version', '--version', [CompletionResultType]::ParameterName, 'Print version')
            [CompletionResult]::new('init', 'init', [CompletionResultType]::ParameterValue, 'Write a working recipe and lock for a Cargo project')
            [CompletionResult]::new('lock', 'lock', [CompletionResultType]::ParameterValue, 'Pin every package of the build images in shipmatrix.lock')
            [CompletionResult]::new('plan', 'plan', [CompletionResultType]::ParameterValue, 'Show what `build` would do, with every default filled in')
            [CompletionResult]::new('build', 'build', [CompletionResultType]::ParameterValue, 'Build, export and run every row, and write MATRIX.json')
            [CompletionResult]::new('export', 'export', [CompletionResultType]::ParameterValue, 'Export one row from a prebuilt engine and launcher, with no toolchain or container')
            [CompletionResult]::new('inspect', 'inspect', [CompletionResultType]::ParameterValue, 'Show the contents of an export, checking every file against its hash')
            [CompletionResult]::new('reproduce', 'reproduce', [CompletionResultType]::ParameterValue, 'Build a past release again, from its commit, and compare every file')
            [CompletionResult]::new('vendor', 'vendor', [CompletionResultType]::ParameterValue, 'Write one bundle from which a release can be reproduced with no network')
            [CompletionResult]::new('audit', 'audit', [CompletionResultType]::ParameterValue, 'Report binaries'' requirements and contents, and apply the gates. Nothing is run')
            [CompletionResult]::new('verify', 'verify', [CompletionResultType]::ParameterValue, 'Check a release offline: its hashes, payloads, parity, gates, claims and signatures')
            [CompletionResult]::new('diff', 'diff', [CompletionResultType]::ParameterValue, 'Explain how two releases, directories, archives, exports or binaries differ. Exits 1 when they do')
            [CompletionResult]::new('bump', 'bump', [CompletionResultType]::ParameterValue, 'Set the project''s version in its manifests and lockfiles')
            [CompletionResult]::new('notes', 'notes', [CompletionResultType]::ParameterValue, 'Print a version''s section of the changelog, else its tag''s message')
            [CompletionResult]::new('smoke', 'smoke', [CompletionResultType]::ParameterValue, 'Run a release''s rows on this machine, with no container, and record it')
            [CompletionResult]::new('merge', 'merge', [CompletionResultType]::ParameterValue, 'Join rows that were built separately into one release')
            [CompletionResult]::new('keygen', 'keygen', [CompletionResultType]::ParameterValue, 'Generate a minisign key pair for `sign`')
            [CompletionResult]::new('sign', 'sign', [CompletionResultType]::ParameterValue, 'Verify a release, then sign its MATRIX.json and SHA256SUMS with minisign')
            [CompletionResult]::new('publish', 'publish', [CompletionResultType]::ParameterValue, 'Verify a release, then upload it to GitHub Releases, itch.io or Steam')
            [CompletionResult]::new('ci', 'ci', [CompletionResultType]::ParameterValue, 'Write a CI pipeline that builds a row per job, merges, publishes on a tag and reproduces each night')
            [CompletionResult]::new('assets', 'assets', [CompletionResultType]::ParameterValue, 'List each asset with its licence, author and source')
            [CompletionResult]::new('bins', 'bins', [CompletionResultType]::ParameterValue, 'List the workspace''s binaries')
            [CompletionResult]::new('cache', 'cache', [CompletionResultType]::ParameterValue, 'Show the size of the cache, or prune it')
            [CompletionResult]::new('doctor', 'doctor', [CompletionResultType]::ParameterValue, 'Check that this machine can fetch packages and run containers')
            [CompletionResult]::new('schema', 'schema', [CompletionResultType]::ParameterValue, 'Print the JSON Schema of MATRIX.json or of the recipe')
            [CompletionResult]::new('completions', 'completions', [CompletionResultType]::ParameterValue, 'Print the completions for a shell')
            [CompletionResult]::new('man', 'man', [CompletionResultType]::ParameterValue, 'Print the man page')
            [CompletionResult]::new('help', 'help', [CompletionResultType]::ParameterValue, 'Print this message or the help of the given subcommand(s)')
            break
        }
        'shipmatrix;init' {
            [CompletionResult]::new('--bin', '--bin', [CompletionResultType]::ParameterName, 'The binary to ship, when the workspace has several')
            [CompletionResult]::new('--features', '--features', [CompletionResultType]::ParameterName, 'Cargo features to build with')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Print nothing but JSON on standard output')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'shipmatrix;lock' {
            [CompletionResult]::new('--update', '--update', [CompletionResultType]::ParameterName, 'Resolve every pin again, and not only those that the recipe changed')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Print nothing but JSON on standard output')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'shipmatrix;plan' {
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Print nothing but JSON on standard output')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'shipmatrix;build' {
            [CompletionResult]::new('--row', '--row', [CompletionResultType]::ParameterName, 'Build this row, and only the rows named')
            [CompletionResult]::new('--out', '--out', [CompletionResultType]::ParameterName, 'The release directory [default: dist/release/<version> in the project]')
            [CompletionResult]::new('--rev', '--rev', [CompletionResultType]::ParameterName, 'Build this commit or tag, instead of the working tree')
            [CompletionResult]::new('--runtime', '--runtime', [CompletionResultType]::ParameterName, 'What runs the containers')
            [CompletionResult]::new('--docker-host', '--docker-host', [CompletionResultType]::ParameterName, 'Distribute the rows over these Docker hosts, instead of --runtime: unix://PATH, ssh://USER@HOST or https://HOST:PORT')
            [CompletionResult]::new('--tree', '--tree', [CompletionResultType]::ParameterName, 'Also write the unpackaged engines and the wasm components here, for test harnesses')
            [CompletionResult]::new('--no-smoke', '--no-smoke', [CompletionResultType]::ParameterName, 'Run nothing that was built: no row will be SHIPPED')
            [CompletionResult]::new('--locked', '--locked', [CompletionResultType]::ParameterName, 'Refuse to write shipmatrix.lock or Cargo.lock')
            [CompletionResult]::new('--sign', '--sign', [CompletionResultType]::ParameterName, 'Run the recipe''s signing hooks, on this machine')
            [CompletionResult]::new('--replace', '--replace', [CompletionResultType]::ParameterName, 'Replace a signed release in the release directory')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Print nothing but JSON on standard output')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'shipmatrix;export' {
            [CompletionResult]::new('--engine', '--engine', [CompletionResultType]::ParameterName, 'The engine; once for each slice of a universal Mac program')
            [CompletionResult]::new('--engine-sha256', '--engine-sha256', [CompletionResultType]::ParameterName, 'The engine''s SHA-256, or a file that `sha256sum` wrote')
            [CompletionResult]::new('--launcher', '--launcher', [CompletionResultType]::ParameterName, 'The launcher, built for the same machines')
            [CompletionResult]::new('--launcher-sha256', '--launcher-sha256', [CompletionResultType]::ParameterName, 'The launcher''s SHA-256, or a file that `sha256sum` wrote')
            [CompletionResult]::new('--out', '--out', [CompletionResultType]::ParameterName, 'The output directory')
            [CompletionResult]::new('--row', '--row', [CompletionResultType]::ParameterName, 'A row of the recipe [default: the one that the engine is for]')
            [CompletionResult]::new('--name', '--name', [CompletionResultType]::ParameterName, 'For file names [default: the engine''s]')
            [CompletionResult]::new('--version', '--version', [CompletionResultType]::ParameterName, 'The game''s version [default: the one in Cargo.toml]')
            [CompletionResult]::new('--id', '--id', [CompletionResultType]::ParameterName, 'Reverse-DNS; names the player''s save directory and the Mac bundle')
            [CompletionResult]::new('--title', '--title', [CompletionResultType]::ParameterName, 'Shown to players')
            [CompletionResult]::new('--icon', '--icon', [CompletionResultType]::ParameterName, 'A square PNG')
            [CompletionResult]::new('--include', '--include', [CompletionResultType]::ParameterName, 'A directory, file or glob inside DIR [default: assets]')
            [CompletionResult]::new('--exclude', '--exclude', [CompletionResultType]::ParameterName, 'What to exclude from the payload')
            [CompletionResult]::new('--layout', '--layout', [CompletionResultType]::ParameterName, 'single, folder or depot')
            [CompletionResult]::new('--package', '--package', [CompletionResultType]::ParameterName, 'archive, prefix or appimage')
            [CompletionResult]::new('--native', '--native', [CompletionResultType]::ParameterName, 'A library to put beside the engine')
            [CompletionResult]::new('--notices', '--notices', [CompletionResultType]::ParameterName, 'The text of THIRD-PARTY-NOTICES.txt')
            [CompletionResult]::new('--symbols', '--symbols', [CompletionResultType]::ParameterName, 'A debug file, such as a PDB, for the symbols artifact')
            [CompletionResult]::new('--sign', '--sign', [CompletionResultType]::ParameterName, 'Run the recipe''s signing hook')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Print nothing but JSON on standard output')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'shipmatrix;inspect' {
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Print nothing but JSON on standard output')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'shipmatrix;reproduce' {
            [CompletionResult]::new('--source', '--source', [CompletionResultType]::ParameterName, 'A clone that has the release''s commit, a bundle, or the directory of a dirty release''s source')
            [CompletionResult]::new('--out', '--out', [CompletionResultType]::ParameterName, 'Keep the rebuilt release in this directory')
            [CompletionResult]::new('--runtime', '--runtime', [CompletionResultType]::ParameterName, 'What runs the containers')
            [CompletionResult]::new('--smoke', '--smoke', [CompletionResultType]::ParameterName, 'Run the smoke tests again too, and compare their results')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Print nothing but JSON on standard output')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'shipmatrix;vendor' {
            [CompletionResult]::new('--source', '--source', [CompletionResultType]::ParameterName, 'A clone that has the release''s commit, or the directory of a dirty release''s source')
            [CompletionResult]::new('--out', '--out', [CompletionResultType]::ParameterName, 'The bundle [default: <name>-<version>-bundle.tar, beside the release directory]')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Print nothing but JSON on standard output')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'shipmatrix;audit' {
            [CompletionResult]::new('--glibc', '--glibc', [CompletionResultType]::ParameterName, 'The newest glibc that a binary may need [default: a release''s own limit, else 2.31]')
            [CompletionResult]::new('--engine-size', '--engine-size', [CompletionResultType]::ParameterName, 'The maximum size of a binary, as in 100MB [default: a release''s own limit, else 100MB]')
            [CompletionResult]::new('--library', '--library', [CompletionResultType]::ParameterName, 'Allow this library in addition to the system''s. A trailing * matches anything')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Print nothing but JSON on standard output')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'shipmatrix;verify' {
            [CompletionResult]::new('--key', '--key', [CompletionResultType]::ParameterName, 'Require a signature by this minisign public key: its file, or the key itself')
            [CompletionResult]::new('--previous', '--previous', [CompletionResultType]::ParameterName, 'Require the app id and the key of this previous release, and a higher version')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Print nothing but JSON on standard output')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'shipmatrix;diff' {
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Print nothing but JSON on standard output')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'shipmatrix;bump' {
            [CompletionResult]::new('--dry-run', '--dry-run', [CompletionResultType]::ParameterName, 'List the files that would change, and change none')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Print nothing but JSON on standard output')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'shipmatrix;notes' {
            [CompletionResult]::new('--version', '--version', [CompletionResultType]::ParameterName, 'The version [default: Cargo''s]')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Print nothing but JSON on standard output')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'shipmatrix;smoke' {
            [CompletionResult]::new('--row', '--row', [CompletionResultType]::ParameterName, 'Run this row [default: all that are for this machine]')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Print nothing but JSON on standard output')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'shipmatrix;merge' {
            [CompletionResult]::new('--out', '--out', [CompletionResultType]::ParameterName, 'The merged release''s directory')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Print nothing but JSON on standard output')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'shipmatrix;keygen' {
            [CompletionResult]::new('--no-password', '--no-password', [CompletionResultType]::ParameterName, 'Leave the secret key unencrypted, as for a CI secret. Otherwise the password is prompted for, or read from SHIPMATRIX_KEY_PASSWORD')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Print nothing but JSON on standard output')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'shipmatrix;sign' {
            [CompletionResult]::new('--key', '--key', [CompletionResultType]::ParameterName, 'The secret key''s file [default: the key''s text in SHIPMATRIX_SECRET_KEY]. Its password is prompted for, or read from SHIPMATRIX_KEY_PASSWORD')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Print nothing but JSON on standard output')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'shipmatrix;publish' {
            [CompletionResult]::new('--key', '--key', [CompletionResultType]::ParameterName, 'Require a signature by this minisign public key: its file, or the key itself')
            [CompletionResult]::new('--github', '--github', [CompletionResultType]::ParameterName, 'Publish to this repository''s releases, with the token in GH_TOKEN or GITHUB_TOKEN')
            [CompletionResult]::new('--github-api', '--github-api', [CompletionResultType]::ParameterName, 'The API URL, for GitHub Enterprise')
            [CompletionResult]::new('--tag', '--tag', [CompletionResultType]::ParameterName, 'The tag, which must be pushed and point to the release''s commit [default: the version''s, with or without v]')
            [CompletionResult]::new('--notes', '--notes', [CompletionResultType]::ParameterName, 'A Markdown file of release notes [default: those in the release''s commit]')
            [CompletionResult]::new('--source', '--source', [CompletionResultType]::ParameterName, 'A clone that has the release''s commit, for its notes and tag')
            [CompletionResult]::new('--itch', '--itch', [CompletionResultType]::ParameterName, 'Push to this game with butler')
            [CompletionResult]::new('--itch-row', '--itch-row', [CompletionResultType]::ParameterName, 'Push only this row; repeatable')
            [CompletionResult]::new('--steam', '--steam', [CompletionResultType]::ParameterName, 'Upload a build of this app with steamcmd')
            [CompletionResult]::new('--steam-depot', '--steam-depot', [CompletionResultType]::ParameterName, 'The depot of a row')
            [CompletionResult]::new('--steam-user', '--steam-user', [CompletionResultType]::ParameterName, 'The build account, for which steamcmd must have a cached login')
            [CompletionResult]::new('--steam-branch', '--steam-branch', [CompletionResultType]::ParameterName, 'Set the build live on this beta branch')
            [CompletionResult]::new('--dry-run', '--dry-run', [CompletionResultType]::ParameterName, 'List each file and its destination, and upload nothing')
            [CompletionResult]::new('--allow-partial', '--allow-partial', [CompletionResultType]::ParameterName, 'Publish a release from which `build --row` omitted rows')
            [CompletionResult]::new('--symbols', '--symbols', [CompletionResultType]::ParameterName, 'Also upload the symbols archives, which contain PDBs and unstripped engines')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Print nothing but JSON on standard output')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'shipmatrix;ci' {
            [CompletionResult]::new('--install', '--install', [CompletionResultType]::ParameterName, 'The command that installs shipmatrix on a runner; the pipeline stores it [default: cargo install of this version]')
            [CompletionResult]::new('--check', '--check', [CompletionResultType]::ParameterName, 'Write nothing, and fail if the pipeline is not what would be written')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Print nothing but JSON on standard output')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'shipmatrix;assets' {
            [CompletionResult]::new('--check', '--check', [CompletionResultType]::ParameterName, 'Exit with status 1 when an asset has no licence')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Print nothing but JSON on standard output')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'shipmatrix;bins' {
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Print nothing but JSON on standard output')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'shipmatrix;cache' {
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Print nothing but JSON on standard output')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('prune', 'prune', [CompletionResultType]::ParameterValue, 'Remove what was used least recently; what a running build has used stays')
            [CompletionResult]::new('help', 'help', [CompletionResultType]::ParameterValue, 'Print this message or the help of the given subcommand(s)')
            break
        }
        'shipmatrix;cache;prune' {
            [CompletionResult]::new('--to', '--to', [CompletionResultType]::ParameterName, 'The size to prune to, such as 5GB, or 0 [default: $SHIPMATRIX_CACHE_LIMIT, else 30GB]')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Print nothing but JSON on standard output')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'shipmatrix;cache;help' {
            [CompletionResult]::new('prune', 'prune', [CompletionResultType]::ParameterValue, 'Remove what was used least recently; what a running build has used stays')
            [CompletionResult]::new('help', 'help', [CompletionResultType]::ParameterValue, 'Print this message or the help of the given subcommand(s)')
            break
        }
        'shipmatrix;cache;help;prune' {
            break
        }
        'shipmatrix;cache;help;help' {
            break
        }
        'shipmatrix;doctor' {
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Print nothing but JSON on standard output')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'shipmatrix;schema' {
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Print nothing but JSON on standard output')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'shipmatrix;completions' {
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Print nothing but JSON on standard output')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'shipmatrix;man' {
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Print nothing but JSON on standard output')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'shipmatrix;help' {
            [CompletionResult]::new('init', 'init', [CompletionResultType]::ParameterValue, 'Write a working recipe and lock for a Cargo project')
            [CompletionResult]::new('lock', 'lock', [CompletionResultType]::ParameterValue, 'Pin every package of the build images in shipmatrix.lock')
            [CompletionResult]::new('plan', 'plan', [CompletionResultType]::ParameterValue, 'Show what `build` would do, with every default filled in')
            [CompletionResult]::new('build', 'build', [CompletionResultType]::ParameterValue, 'Build, export and run every row, and write MATRIX.json')
            [CompletionResult]::new('export', 'export', [CompletionResultType]::ParameterValue, 'Export one row from a prebuilt engine and launcher, with no toolchain or container')
            [CompletionResult]::new('inspect', 'inspect', [CompletionResultType]::ParameterValue, 'Show the contents of an export, checking every file against its hash')
            [CompletionResult]::new('reproduce', 'reproduce', [CompletionResultType]::ParameterValue, 'Build a past release again, from its commit, and compare every file')
            [CompletionResult]::new('vendor', 'vendor', [CompletionResultType]::ParameterValue, 'Write one bundle from which a release can be reproduced with no network')
            [CompletionResult]::new('audit', 'audit', [CompletionResultType]::ParameterValue, 'Report binaries'' requirements and contents, and apply the gates. Nothing is run')
            [CompletionResult]::new('verify', 'verify', [CompletionResultType]::ParameterValue, 'Check a release offline: its hashes, payloads, parity, gates, claims and signatures')
            [CompletionResult]::new('diff', 'diff', [CompletionResultType]::ParameterValue, 'Explain how two releases, directories, archives, exports or binaries differ. Exits 1 when they do')
            [CompletionResult]::new('bump', 'bump', [CompletionResultType]::ParameterValue, 'Set the project''s version in its manifests and lockfiles')
            [CompletionResult]::new('notes', 'notes', [CompletionResultType]::ParameterValue, 'Print a version''s section of the changelog, else its tag''s message')
            [CompletionResult]::new('smoke', 'smoke', [CompletionResultType]::ParameterValue, 'Run a release''s rows on this machine, with no container, and record it')
            [CompletionResult]::new('merge', 'merge', [CompletionResultType]::ParameterValue, 'Join rows that were built separately into one release')
            [CompletionResult]::new('keygen', 'keygen', [CompletionResultType]::ParameterValue, 'Generate a minisign key pair for `sign`')
            [CompletionResult]::new('sign', 'sign', [CompletionResultType]::ParameterValue, 'Verify a release, then sign its MATRIX.json and SHA256SUMS with minisign')
            [CompletionResult]::new('publish', 'publish', [CompletionResultType]::ParameterValue, 'Verify a release, then upload it to GitHub Releases, itch.io or Steam')
            [CompletionResult]::new('ci', 'ci', [CompletionResultType]::ParameterValue, 'Write a CI pipeline that builds a row per job, merges, publishes on a tag and reproduces each night')
            [CompletionResult]::new('assets', 'assets', [CompletionResultType]::ParameterValue, 'List each asset with its licence, author and source')
            [CompletionResult]::new('bins', 'bins', [CompletionResultType]::ParameterValue, 'List the workspace''s binaries')
            [CompletionResult]::new('cache', 'cache', [CompletionResultType]::ParameterValue, 'Show the size of the cache, or prune it')
            [CompletionResult]::new('doctor', 'doctor', [CompletionResultType]::ParameterValue, 'Check that this machine can fetch packages and run containers')
            [CompletionResult]::new('schema', 'schema', [CompletionResultType]::ParameterValue, 'Print the JSON Schema of MATRIX.json or of the recipe')
            [CompletionResult]::new('completions', 'completions', [CompletionResultType]::ParameterValue, 'Print the completions for a shell')
            [CompletionResult]::new('man', 'man', [CompletionResultType]::ParameterValue, 'Print the man page')
            [CompletionResult]::new('help', 'help', [CompletionResultType]::ParameterValue, 'Print this message or the help of the given subcommand(s)')
            break
        }
        'shipmatrix;help;init' {
            break
        }
        'shipmatrix;help;lock' {
            break
        }
        'shipmatrix;help;plan' {
            break
        }
        'shipmatrix;help;build' {
            break
        }
        'shipmatrix;help;export' {
            break
        }
        'shipmatrix;help;inspect' {
            break
        }
        'shipmatrix;help;reproduce' {
            break
        }
        'shipmatrix;help;vendor' {
            break
        }
        'shipmatrix;help;audit' {
            break
        }
        'shipmatrix;help;verify' {
            break
        }
        'shipmatrix;help;diff' {
            break
        }
        'shipmatrix;help;bump' {
            break
        }
        'shipmatrix;help;notes' {
            break
        }
        'shipmatrix;help;smoke' {
            break
        }
        'shipmatrix;help;merge' {
            break
        }
        'shipmatrix;help;keygen' {
            break
        }
        'shipmatrix;help;sign' {
            break
        }
        'shipmatrix;help;publish' {
            break
        }
        'shipmatrix;help;ci' {
            break
        }
        'shipmatrix;help;assets' {
            break
        }
        'shipmatrix;help;bins' {
            break
        }
        'shipmatrix;help;cache' {
            [CompletionResult]::new('prune', 'prune', [CompletionResultType]::ParameterValue, 'Remove what was used least recently; what a running build has used stays')
            break
        }
        'shipmatrix;help;cache;prune' {
            break
        }
        'shipmatrix;help;doctor' {
            break
        }
        'shipmatrix;help;schema' {
            break
        }
        'shipmatrix;help;completions' {
            break
        }
        'shipmatrix;help;man' {
            break
        }
        'shipmatrix;help;help' {
            break
        }
    })

    $completions.Where{ $_.CompletionText -like "$wordToComplete*" } |
        Sort-Object -Property ListItemText
}
