/** Returns a JSON array in which only the last record mentions a zeppelin, followed by `answer`. */
export function createRecordsJson(count: number, answer: string) {
  const records = Array.from({ length: count }, (_, index) => ({
    id: index,
    owner: `user${index % 97}`,
    note:
      index === count - 1
        ? `The zeppelin docks at ${answer}`
        : `Parcel ${(index * 7919) % 10_007} left depot ${index % 13} by road and was signed for on arrival`,
  }));
  return JSON.stringify(records);
}

export const ZEPPELIN_INTENT = 'Where does the zeppelin dock? | zeppelin docks';

export const getResultText = (result: any): string => result.content.map((block: any) => block.text ?? '').join('\n');

export const findHandle = (text: string) => /\bwn_[a-z0-9]{8}\b/.exec(text)?.[0];
