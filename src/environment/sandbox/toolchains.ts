// What a run sees of the user's HOME: toolchains, their settings and their caches. The rest is the user's own business.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "../../text/secrets.js";
import { homeOf } from "./secrets.js";

const words = (text: string): string[] => text.trim().split(/\s+/);

const IN_HOME = words(`
  .cache bin .local/bin .local/lib .local/include .local/pipx .tool-versions .asdf .asdfrc .mise.toml .proto .pkgx .vfox
  .nix-profile .nix-defexpr .local/state/nix .guix-profile .linuxbrew .homebrew .terminfo .fonts .ccache
  .nvm .nvmrc .node-version .fnm .volta .nodenv .n .npm .npm-global .npm-packages .node_modules .node-gyp .pnpm-store
  .yarn .yarnrc .bun .deno
  .pyenv .python-version .pip .poetry .rye .pixi .virtualenvs .venv .conda .condarc .mamba .mambarc anaconda3 miniconda3
  miniforge3 mambaforge micromamba nltk_data
  .cargo .rustup go/bin go/pkg sdk .goenv .gvm
  .m2 .mavenrc .gradle .sdkman .jenv .jdks .jabba .ivy2 .sbt .konan .lein .gitlibs .android Android
  .rbenv .rvm .rubies .gem .gemrc .ruby-version perl5 .perlbrew .plenv .phpenv .composer/vendor .composer/cache
  .dotnet .nuget/packages .ghcup .cabal .stack .opam .mix .hex/packages .kerl .kiex .julia .juliaup .elan .nimble
  .choosenim .luarocks .pub-cache .swiftly .swiftpm .zvm .conan .conan2 .vcpkg .cmake .platformio .foundry R
  Library/Caches Library/pnpm Library/Python Library/Java Library/Android Library/Developer Library/R`);
const IN_CONFIG = words("go git pip uv pnpm yarn mise nvm ccache rustfmt ruff fontconfig pypoetry/config.toml");
const IN_DATA = words(
  "pnpm fnm mise rtx uv pipx pypoetry virtualenv virtualenvs hatch pdm mamba gem coursier swiftly fonts",
);

/** These hold the settings and data of every program, so naming one names no toolchain. */
export const generalFolders = (env: Environment): string[] => [
  ...[".config", ".local", ".local/share", ".local/state", "Library"].map((path) => join(homeOf(env), path)),
  ...[env.XDG_CONFIG_HOME, env.XDG_DATA_HOME, env.XDG_STATE_HOME].flatMap((path) => (path ? join(path, ".") : [])),
];

/** Those that this HOME has. */
export function toolchainsIn(env: Environment): string[] {
  const home = homeOf(env);
  const under = (dirs: (string | undefined)[], names: string[]) =>
    dirs.flatMap((dir) => (dir ? names.map((name) => join(dir, name)) : []));
  return [
    ...under([home], IN_HOME),
    ...under([join(home, ".config"), env.XDG_CONFIG_HOME], IN_CONFIG),
    ...under([join(home, ".local/share"), join(home, "Library/Application Support"), env.XDG_DATA_HOME], IN_DATA),
  ].filter((path) => existsSync(path));
}

/** A program on PATH can lie in another project, whose local settings are no part of it. */
export const localSettingsIn = (dir: string): string[] =>
  existsSync(join(dir, ".git"))
    ? readdirSync(dir).flatMap((name) => (/^\.env(rc)?(\.|$)/.test(name) ? join(dir, name) : []))
    : [];
