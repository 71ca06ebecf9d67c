// The lowest contrast of any text, and of any line, with what lies behind it, as WCAG defines it.
() => {
    const canvas = new OffscreenCanvas(1, 1).getContext('2d', {willReadFrequently: true});
    const luminance = (layers) => {
        for (const colour of layers) {
            canvas.fillStyle = colour;
            canvas.fillRect(0, 0, 1, 1);
        }
        const [red, green, blue] = [...canvas.getImageData(0, 0, 1, 1).data].map((byte) =>
            byte <= 10 ? byte / 3294.6 : ((byte / 255 + 0.055) / 1.055) ** 2.4);
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
    };
    const behind = (element) =>
        element ? [...behind(element.parentElement), getComputedStyle(element).backgroundColor] : [];
    const lowest = (elements, property) => elements.map((element) => {
        const ratio = luminance([getComputedStyle(element)[property(element)]]) /
            luminance(behind(element));
        return [Math.max(ratio, 1 / ratio), element.outerHTML.slice(0, 80)];
    }).sort(([a], [b]) => a - b)[0];

    const written = [...document.querySelectorAll('body *')].filter((element) =>
        element.getBoundingClientRect().width &&
        [...element.childNodes].some((node) => node.data?.trim()));
    return {
        text: lowest(written, (element) => element.matches('text') ? 'fill' : 'color'),
        line: lowest([...document.querySelectorAll('.line')], () => 'stroke'),
    };
}
