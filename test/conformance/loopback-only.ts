// Preloaded in the suite and in every process that it starts. The suite's servers would otherwise listen on every
// interface, and some scenarios name external hosts that a faulty client would contact.
import dns from 'node:dns';
import { Server } from 'node:net';

const listen: any = Reflect.get(Server.prototype, 'listen');
Server.prototype.listen = function (...args: any[]) {
  if (typeof args[0] === 'number' && typeof args[1] !== 'string') args.splice(1, 0, '127.0.0.1');
  return listen.apply(this, args);
};

const lookup: any = dns.lookup;
dns.lookup = ((hostname: string, ...args: any[]) => {
  // Only `listen` looks up an IP address. The suite reads the port as soon as it returns, so this is synchronous.
  if (hostname === '127.0.0.1') return args.at(-1)(null, [{ address: hostname, family: 4 }]);
  if (hostname === 'localhost') return lookup('127.0.0.1', ...args);
  process.nextTick(args.at(-1), new Error(`${hostname} is not a loopback host.`));
}) as any;
