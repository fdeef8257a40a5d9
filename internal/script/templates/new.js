#!/usr/bin/env node
// Greet someone. Replace this with what the script does: search matches it.
// @param name string=world  Who to greet

console.log(JSON.stringify({ greeting: `Hello, ${process.env.ARG_NAME}!` }));
