// Prints the globals and built-in modules of this Node.js as JSON, for node_table.py.
// It reads names and types only, and nothing that describes this machine.
'use strict';

const { builtinModules } = require('node:module');
const { PassThrough } = require('node:stream');
const repl = require('node:repl');
const tty = require('node:tty');

/** Objects deeper than this below a global or a module get no scope. */
const MAX_DEPTH = 2;
/** Their members depend on the machine or on the program that runs. */
const VOLATILE_OBJECTS = new Set([process.env, process.config, require.cache, module, exports]);
/** Their instances have no properties beside those of the prototype and of this sample. */
const SAMPLE_BY_CLASS = new Map([
  [String, 'a b'], [Number, 1.5], [Array, [null, null]], [RegExp, /a/], [Date, new Date(0)],
  [Map, new Map()], [Set, new Set()], [Promise, null], [URL, null], [Buffer, null],
]);
/** The methods of these classes have no side effects, so calls reveal the types of their results. */
const PROBED_CLASSES = [String, Number, Array, Date];
const SAMPLE_ARGUMENTS = [[], [() => null]];

const scopes = {};
const keyByObject = new Map();
const queue = [];

/** Return the key of the scope of `object`, and queue that scope unless it has a key already. */
function registerScope(object, key, depth, isComplete = true) {
  if (!keyByObject.has(object)) {
    if (depth > MAX_DEPTH || VOLATILE_OBJECTS.has(object)) return '';
    keyByObject.set(object, key);
    queue.push({ object, key, depth, isComplete });
  }
  return keyByObject.get(object);
}

function registerInstanceScope(constructor, key) {
  const { prototype } = constructor;
  if (!prototype || constructor === Object || constructor === Function) return '';
  return registerScope(prototype, `${key}.prototype`, MAX_DEPTH, SAMPLE_BY_CLASS.has(constructor));
}

function getBuiltinKey(value) {
  const hasScope = value !== null && value !== undefined && SAMPLE_BY_CLASS.has(value.constructor);
  return hasScope ? `${value.constructor.name}.prototype` : '';
}

function describeValue(value, name, key, depth) {
  if (typeof value === 'function') {
    const isClass = /^[A-Z]/.test(name);
    const hasMembers = isClass || Object.keys(value).some((member) => member !== 'prototype');
    return {
      kind: isClass ? 'class' : 'function',
      scope_key: hasMembers ? registerScope(value, key, depth) : '',
      result_key: isClass && depth <= MAX_DEPTH ? registerInstanceScope(value, key) : '',
    };
  }
  const isObject = typeof value === 'object' && value !== null;
  const scopeKey = getBuiltinKey(value) || (isObject ? registerScope(value, key, depth) : '');
  const isNamespace = isObject && !getBuiltinKey(value);
  return { kind: isNamespace ? 'module' : 'instance', scope_key: scopeKey };
}

function readMember(object, name) {
  // In a REPL the standard streams are terminals, whatever they are here.
  if (object === process && /^std(in|out|err)$/.test(name)) return undefined;
  try {
    const value = object[name];
    if (value instanceof Promise) value.catch(() => {}); // a prototype's getter may reject
    return value;
  } catch {
    return undefined; // a getter that needs an instance
  }
}

function probeResultKey(constructor, name) {
  for (const args of SAMPLE_ARGUMENTS) {
    try {
      return getBuiltinKey(structuredClone(SAMPLE_BY_CLASS.get(constructor))[name](...args));
    } catch {
      continue;
    }
  }
  return '';
}

function describeScope({ object, key, depth, isComplete }) {
  const members = Object.create(null);
  const constructor = [...SAMPLE_BY_CLASS.keys()].find(({ prototype }) => prototype === object);
  const isPrototype = key.endsWith('.prototype');
  const start = Object(SAMPLE_BY_CLASS.get(constructor) ?? object);
  for (let owner = start; owner; owner = Object.getPrototypeOf(owner)) {
    const isInherited = owner === Object.prototype || owner === Function.prototype;
    for (const name of Object.getOwnPropertyNames(owner)) {
      if (name in members || !/^[A-Za-z$][\w$]*$/.test(name)) continue;
      const isFunctionField = typeof object === 'function' && /^(name|length|prototype)$/.test(name);
      if (isInherited || isFunctionField || name === 'constructor') {
        members[name] = { kind: 'unknown', is_hidden: true };
        continue;
      }
      const memberKey = object === globalThis ? name : `${key}.${name}`;
      const memberDepth = isPrototype ? Infinity : depth + 1;
      members[name] = describeValue(readMember(start, name), name, memberKey, memberDepth);
      if (PROBED_CLASSES.includes(constructor) && members[name].kind === 'function') {
        members[name].result_key = probeResultKey(constructor, name);
      }
    }
  }
  return { members, is_complete: isComplete };
}

for (const constructor of SAMPLE_BY_CLASS.keys()) {
  registerInstanceScope(constructor, constructor.name);
}
const modules = {};
const moduleNames = builtinModules.filter((name) => !name.startsWith('_'));
for (const name of moduleNames) {
  const bareName = name.replace('node:', '');
  let value;
  try {
    value = require(name);
  } catch {
    continue; // it needs a command-line flag
  }
  const symbol = { kind: 'module', scope_key: registerScope(value, `node:${bareName}`, 0) };
  modules[name] = symbol;
  modules[`node:${bareName}`] = symbol;
}
// As in a REPL, this defines the built-in modules and `require` as globals.
const server = repl.start({ input: new PassThrough(), output: new PassThrough(), useGlobal: true });
const commands = [...Object.keys(server.commands), 'editor'];
registerScope(globalThis, 'globalThis', 0);
const inputKey = registerInstanceScope(tty.ReadStream, 'node:tty.ReadStream');
const outputKey = registerInstanceScope(tty.WriteStream, 'node:tty.WriteStream');
for (const entry of queue) scopes[entry.key] = describeScope(entry);

Object.assign(scopes['node:process'].members, {
  stdin: { kind: 'instance', scope_key: inputKey },
  stdout: { kind: 'instance', scope_key: outputKey },
  stderr: { kind: 'instance', scope_key: outputKey },
});
const output = JSON.stringify({ version: process.version, scopes, modules, commands });
process.stdout.write(output, () => process.exit());
