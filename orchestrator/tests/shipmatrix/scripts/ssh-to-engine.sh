#!/bin/sh
# ssh-to-engine.sh PROGRAMS DOCKER_HOST
# Writes ./ssh, which connects to a real sshd through a pipe. In that session, `docker` uses DOCKER_HOST.
set -eu
programs=$1
"$programs/ssh-keygen" -q -t ed25519 -N '' -f host
"$programs/ssh-keygen" -q -t ed25519 -N '' -f user
mkdir var

cat >passwd <<END
builder:*:0:0::$PWD:/bin/sh
sshd:*:1:1::/:/bin/false
END
cat >sshd_config <<END
HostKey $PWD/host
AuthorizedKeysFile $PWD/user.pub
StrictModes no
PermitRootLogin prohibit-password
SetEnv DOCKER_HOST=$2 PATH=$PATH
END
# sshd requires a user and /var/empty, which a private mount namespace provides.
cat >sshd <<END
cd "$PWD"
mount --bind passwd /etc/passwd
mount -t tmpfs none var
for directory in /var/*/; do mkdir ".\$directory" && mount --rbind "\$directory" ".\$directory"; done
mkdir -p var/empty
mount --rbind var /var
exec "$programs/sshd" -i -f "$PWD/sshd_config"
END
cat >ssh_config <<END
IdentityFile $PWD/user
UserKnownHostsFile $PWD/known
ProxyCommand unshare --mount --propagation private sh -e $PWD/sshd
END
cat >ssh <<END
#!/bin/sh
exec "$programs/ssh" -F "$PWD/ssh_config" "\$@"
END
chmod +x ssh
