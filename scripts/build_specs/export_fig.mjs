// Prints the names and type hints of Fig's specs as JSON.
// Usage: node export_fig.mjs BUILD_DIRECTORY
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const buildDirectory = process.argv[2];
// Each of these has thousands of subcommands, so only the first levels are exported.
const DEPTH_BY_PROGRAM = { aws: 1, az: 1, gcloud: 1, atlas: 2, mongocli: 2 };
const MAX_DEPTH = 6;

const toArray = (value) => [value ?? []].flat().filter(Boolean);

async function loadSpec(name) {
  const path = join(buildDirectory, `${name}.js`);
  if (!existsSync(path)) return undefined;
  const spec = (await import(pathToFileURL(path))).default;
  return typeof spec === "object" ? spec : undefined;
}

function exportArgument(argument) {
  const generators = toArray(argument.generators);
  return {
    name: String(argument.name ?? ""),
    templates: [argument, ...generators].flatMap((item) => toArray(item.template)),
    hasGenerator: generators.length > 0,
    choices: toArray(argument.suggestions).flatMap((item) => toArray(item.name ?? item)),
    isOptional: Boolean(argument.isOptional),
    isVariadic: Boolean(argument.isVariadic),
    isCommand: Boolean(argument.isCommand || argument.isScript || argument.isModule),
  };
}

async function exportCommand(command, remainingDepth) {
  const names = toArray(command.name);
  if (typeof command.loadSpec === "string" && remainingDepth > 0) {
    command = (await loadSpec(command.loadSpec)) ?? command;
  }
  const isVisible = (item) => !item.hidden && !item.deprecated;
  const subcommands = remainingDepth > 0 ? toArray(command.subcommands).filter(isVisible) : [];
  return {
    names,
    operands: toArray(command.args).map(exportArgument),
    options: toArray(command.options)
      .filter(isVisible)
      .map((option) => ({
        names: toArray(option.name),
        values: toArray(option.args).map(exportArgument),
        usesEquals: Boolean(option.requiresSeparator || option.requiresEquals),
        isGlobal: Boolean(option.isPersistent),
      })),
    subcommands: await Promise.all(
      subcommands.map((subcommand) => exportCommand(subcommand, remainingDepth - 1)),
    ),
  };
}

const commands = {};
for (const file of readdirSync(buildDirectory).sort()) {
  const name = file.replace(/\.js$/, "");
  const spec = name !== file && name !== "index" && (await loadSpec(name));
  if (spec) commands[name] = await exportCommand(spec, DEPTH_BY_PROGRAM[name] ?? MAX_DEPTH);
}
process.stdout.write(JSON.stringify(commands));
