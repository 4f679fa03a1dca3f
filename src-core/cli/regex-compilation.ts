// Makes V8 compile each regular expression that is created afterwards straight to machine code. By default it first
// generates bytecode, which takes up to ten times as long for the engine's patterns with Unicode classes.
// Node's modules are loaded first, since a changed flag invalidates their compiled code.
import 'node:crypto';
import 'node:fs/promises';
import { setFlagsFromString } from 'node:v8';

setFlagsFromString('--regexp-tier-up-ticks=0');
