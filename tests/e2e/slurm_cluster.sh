#!/usr/bin/env bash
# Usage: slurm_cluster.sh SCRIPT NODE...
# Starts a Slurm cluster in the current folder and runs SCRIPT on its head. Run it in namespaces of
# its own: then it has no network but loopback, and its daemons end with it. The folder may
# hold `more.conf` to add to slurm.conf, and `default` to stand for /etc/default.
set -euo pipefail
script=$1
shift

hostname head
ip link set lo up
# The resolver gives no answers while 127.0.0.1 is the only address.
ip address add 127.0.0.2/8 dev lo
echo "127.0.0.1 localhost head $*" >hosts
mount --bind hosts /etc/hosts
[[ ! -d default ]] || mount --bind default /etc/default

mkdir state
export SLURM_CONF=$PWD/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=head(127.0.0.1)
AuthInfo=socket=$PWD/munge.socket
StateSaveLocation=$PWD/state
SlurmctldPidFile=$PWD/slurmctld.pid
SlurmdPidFile=$PWD/%n.pid
SlurmdSpoolDir=$PWD/%n.spool
ProctrackType=proctrack/linuxproc
TaskPlugin=task/affinity
SelectType=select/cons_tres
MpiDefault=none
PartitionName=gpu Nodes=ALL Default=YES
END
[[ ! -f more.conf ]] || cat more.conf >>"$SLURM_CONF"
hardware=$(slurmd -C | sed -n '1s/^NodeName=[^ ]*//p')
port=7000
for node in "$@"; do
  echo "NodeName=$node NodeAddr=127.0.0.1 Port=$((port += 1))$hardware" >>"$SLURM_CONF"
done

mungekey --create --keyfile=munge.key
munged --force --key-file="$PWD/munge.key" --socket="$PWD/munge.socket" \
  --pid-file="$PWD/munge.pid" --log-file="$PWD/munge.log" --seed-file="$PWD/munge.seed"
slurmctld -D &>slurmctld.log &
for node in "$@"; do
  mkdir "$node.spool"
  unshare --uts sh -c "hostname $node && exec slurmd -D -N $node" &>"$node.log" &
done
until [[ $(sinfo --noheader --Node --states=idle,drain --responding | wc -l) == "$#" ]]; do
  sleep 0.2
done

bash -e "$script"
