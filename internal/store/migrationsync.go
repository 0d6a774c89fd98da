package store

const migrationSync = `
`
