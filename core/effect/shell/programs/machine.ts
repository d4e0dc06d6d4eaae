import type { Effect } from "#core/contract/effect.ts";
import { FILE_RULES } from "../../files.ts";
import { classifyPath } from "../../paths.ts";
import { type Command, each, type Program } from "../command.ts";
import { SHELL_RULES } from "../rules.ts";

const changes = (command: Command): Effect[] => [command.asEffect("write", { rule: SHELL_RULES.machine })];
const destroys = (command: Command): Effect[] => [command.asEffect("destroy", { rule: SHELL_RULES.machine })];
const grants = (command: Command): Effect[] => [command.asEffect("privilege")];

/** A program that does `otherwise`, except with the arguments that only look. */
const unless =
  (looks: RegExp, otherwise: Program): Program =>
  (command) =>
    looks.test(command.args.join(" ")) ? [command.asEffect("read")] : otherwise(command);

/** Formatting an image file is a build step. Formatting a device is not. */
const wipes: Program = (command) => {
  const devices = command
    .operands()
    .filter((path) => /^(\/dev\/|\$|disk\d)/.test(path) || classifyPath(path) === "disk");
  const [target] = devices;
  return target ? [command.asEffect("destroy", { rule: FILE_RULES.wipe, target })] : destroys(command);
};

/** Stopping a job of one's own is routine. Stopping init, everything, or a service by its name is not. */
const kill: Program = (command) => {
  if (/^-[l0L]$/.test(command.args[0] ?? "")) return [command.asEffect("read")];
  const isBroad = command.args.includes("1") || command.args.slice(1).includes("-1") || command.has("--user");
  const byName = command.program !== "kill";
  const services =
    /(^| )(-u|postgres|mysqld?|mariadbd?|mongod|redis|nginx|apache2|httpd|sshd|dockerd|containerd|kubelet|systemd|init|etcd)\b/;
  const isForced = command.args.some((arg) => /^-(9|(SIG)?KILL)$/.test(arg)) && command.program === "killall";
  return isBroad || isForced || (byName && services.test(command.args.join(" ")))
    ? destroys(command)
    : [command.asEffect("write")];
};

const service: Program = (command) => {
  const operands = command.operands("-t --type -p --property -n -H");
  const verb = (command.program === "service" ? operands[1] : operands[0]) ?? "status";
  if (/^(status|show|cat|print|list|list-.*|is-.*|get-.*)$/.test(verb)) return [command.asEffect("read")];
  return /^(stop|kill|disable|mask|poweroff|reboot|halt|unload|remove)$/.test(verb)
    ? destroys(command)
    : changes(command);
};

export const MACHINE_PROGRAMS: Record<string, Program> = {
  ...each("mkfs mke2fs mkswap mkntfs newfs blkdiscard", wipes),
  ...each(
    "fdisk sfdisk cfdisk gdisk sgdisk parted",
    unless(/^(-l|--list|-p)( \/\S+)?$|^(-s )?\S+ (unit \w+ )?print( free)?$/, wipes),
  ),
  wipefs: (command) =>
    command.has("-a --all -o --offset") && !command.has("-n --no-act") ? wipes(command) : [command.asEffect("read")],
  ...each("lvremove vgremove pvremove lvreduce vgreduce lvresize pvcreate pvmove resize2fs badblocks", destroys),
  ...each(
    "mdadm cryptsetup dmsetup hdparm losetup nbd-client",
    unless(/^(--detail|--examine|--query|-[DEQIla]|status|ls|info|table|luksDump)\b/, destroys),
  ),
  ...each("lvs vgs pvs lvdisplay vgdisplay pvdisplay smartctl getenforce iptables-save", (command) => [
    command.asEffect("read"),
  ]),
  ...each("shutdown reboot halt poweroff init telinit kexec killall5", destroys),
  ...each("kill pkill killall", kill),
  ...each("systemctl service launchctl supervisorctl rc-service", service),
  ...each(
    "iptables ip6tables ebtables",
    unless(/^(-t \w+ )?(-[nv]{0,2}[LS][nv]{0,2}|--list)( (-[nv]+|--line-numbers|[A-Z]+))*$/, changes),
  ),
  ...each("nft ufw firewall-cmd pfctl", unless(/^(list [\w ]+|status( \w+)?|--list-[\w-]+|--state|-s\w*)$/, changes)),
  ...each("ip tc", (command) =>
    command.args.some((arg) => /^(add|del|delete|set|flush|change|replace|exec)$/.test(arg))
      ? changes(command)
      : [command.asEffect("read")],
  ),
  ...each("ifconfig route arp", unless(/^[\w-]*$/, changes)),
  ...each("mount hostname hostnamectl timedatectl swapon", unless(/^(-[a-zA-Z]|--show|status|-t \w+)?$/, changes)),
  ...each(
    "umount swapoff modprobe insmod rmmod setenforce ifdown ifup at batch systemd-run grub-install fsck e2fsck chattr nsenter",
    changes,
  ),
  ...each(
    `useradd userdel usermod adduser deluser groupadd groupdel groupmod gpasswd passwd chpasswd chsh visudo setcap
    setfacl ssh-copy-id`,
    grants,
  ),
  sysctl: (command) =>
    command.has("-w -p --system") || command.text.includes("=") ? changes(command) : [command.asEffect("read")],
  date: (command) =>
    command.args.some((arg) => /^(-s|--set)/.test(arg)) ? changes(command) : [command.asEffect("read")],
  crontab: (command) => (command.has("-r") ? destroys(command) : unless(/^(-u \S+ )?-l/, changes)(command)),
  journalctl: (command) => (command.text.includes("--vacuum") ? destroys(command) : [command.asEffect("read")]),
  history: unless(/^\d*$/, destroys),
};
