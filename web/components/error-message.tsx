/** Renders `text` as an alert, or nothing if it is empty. */
export const ErrorMessage = ({ text }: { text?: string }) =>
  text && (
    <p className="error-message" role="alert">
      {text}
    </p>
  )
