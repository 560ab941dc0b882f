// Installing replaces this file with one that has the program's path and Beacon's folders.
export const program: string = 'beacon'
export const variables: Record<string, string> = {}
