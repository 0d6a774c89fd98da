package store

const migrationChats = `
`
