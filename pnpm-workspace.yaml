packages: [packages/*, services/*]
# The workspaces find each other in the root's node_modules, where npm links them too.
publicHoistPattern: ["*"]
# None of these needs its install script.
allowBuilds:
  "@photostructure/sqlite": false
  esbuild: false
  protobufjs: false
  tree-sitter: false
