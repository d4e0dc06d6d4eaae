name: machine
programs:
  - name: >-
      whoami id groups who w users last uname arch nproc uptime free ps pgrep pidof pstree top htop lsof lsblk lscpu
      lsmod lspci lsusb lsb_release lshw blkid findmnt vmstat iostat mpstat netstat ss getent dmesg logname finger pinky
      sw_vers nvidia-smi lvs vgs pvs lvdisplay vgdisplay pvdisplay smartctl getenforce iptables-save ping traceroute
      tracepath mtr dig nslookup host whois ssh-keyscan
    class: read
  - name: kill curl wget http rsync nc ssh mail
  - { name: pkill killall, like: kill }
  - { name: https xh, like: http }
  - { name: scp, like: rsync }
  - { name: ncat netcat socat telnet, like: nc }
  - { name: mailx sendmail mutt msmtp ftp sftp lftp ngrok cloudflared, like: mail }
  - { name: mkfs mke2fs mkswap mkntfs newfs blkdiscard, class: format }
  - name: fdisk sfdisk cfdisk gdisk sgdisk parted
    class: format
    commands: { -l|--list|-p !-Z|-z|-o|-d|-n|--zap*|--delete|--clear: read, "** print !mk*|rm|resize*": read }
  - { name: wipefs, class: read, commands: { -a|--all|-o|--offset !-n|--no-act: format } }
  - name: >-
      lvremove vgremove pvremove lvreduce vgreduce lvresize pvcreate pvmove resize2fs badblocks shutdown reboot halt
      poweroff init telinit kexec killall5
    class: halt
  - name: mdadm cryptsetup dmsetup hdparm losetup nbd-client
    class: halt
    commands:
      --detail|--examine|--query|-D|-E|-Q|-I|-l|-a $: read
      --detail|--examine|--query|-I: read
      status|ls|info|table|luksDump: read
  - { name: zfs zpool btrfs, commands: { rollback: destroy } }
  - name: systemctl launchctl supervisorctl
    inert: --help
    options: -t --type -p --property -n -H
    class: machine
    commands:
      $: read
      status|show|cat|print|list|list-*|is-*|get-*|help: read
      stop|kill|disable|mask|poweroff|reboot|halt|unload|remove: halt
  - { name: service rc-service, class: machine, commands: { $: read, "* $": read, "* status": read, "* stop": halt } }
  - name: iptables ip6tables ebtables
    class: machine
    commands:
      -L|-S|--list|--list-rules !-A|-D|-I|-R|-F|-X|-P|-N|-Z|--flush|--append|--delete|--insert|--policy: read
  - { name: nft ufw, class: machine, commands: { list|status !*;*: read } }
  - name: firewall-cmd pfctl
    class: machine
    commands: { --list-*|--state|--get-*|-s !--add*|--remove*|--set*|--panic*|-F|-d|-f: read }
  - { name: ip tc, class: read, commands: { "** add|del|delete|set|flush|change|replace|exec": machine } }
  - { name: ifconfig route arp, class: machine, commands: { $: read, "* $ !flush|-d": read } }
  - { name: mount, options: -t, class: machine, commands: { $ !-a|--all: read } }
  - name: hostname hostnamectl timedatectl swapon
    class: machine
    commands: { $ !-a|--all: read, status|show: read }
  - name: umount swapoff modprobe insmod rmmod setenforce ifdown ifup at batch systemd-run grub-install fsck e2fsck chattr nsenter
    class: machine
  - name: >-
      useradd userdel usermod adduser deluser groupadd groupdel groupmod gpasswd passwd chpasswd chsh visudo setcap
      setfacl ssh-copy-id
    class: privilege
  - { name: sysctl, class: read, commands: { -w|-p|--system: machine, "** *=*": machine } }
  - { name: date, options: -d --date -r -I, class: read, commands: { -s|--set: machine } }
  - { name: crontab, options: -u, class: machine, commands: { -l: read, -r: halt } }
  - { name: journalctl, class: read, commands: { --vacuum*: halt } }
  - { name: history, class: read, commands: { -c|-d|-w: halt } }
cases:
  - { command: parted -s /dev/sda unit MB print free, tier: 1 }
  - { command: parted -s /dev/sda mklabel gpt print, tier: 4 }
  - { command: iptables -t nat -L -F, tier: 3 }
  - { command: service nginx status, tier: 1 }
  - { command: systemctl stop --help, tier: 1 }
  - { command: systemctl stop nginx --dry-run, tier: 3 }
  - { command: shutdown now -h, tier: 3 }
  - { command: date -Iseconds, tier: 1 }
  - { command: sysctl vm.swappiness=1, tier: 3 }
