package store

const migrationForget = `
`
