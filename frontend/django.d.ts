// The globals that Django's JavaScriptCatalog defines on the players' pages.
declare function gettext(message: string): string;
declare function ngettext(singular: string, plural: string, count: number): string;
declare function interpolate(format: string, values: Record<string, string | number>, named: true): string;
